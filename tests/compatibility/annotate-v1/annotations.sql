BEGIN TRANSACTION;
CREATE TABLE answers (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, passage INTEGER NOT NULL REFERENCES passages,
    kind TEXT NOT NULL CHECK (kind IN ('question', 'skip', 'passage', 'skip passage')),
    question TEXT NOT NULL, seconds REAL NOT NULL, tokens INTEGER NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0, at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP);
INSERT INTO "answers" VALUES(1,'85ef3668a9d64b5d93c6f337aec77a59',5,'question','{"task":"ner","kind":"span","doc":5,"start":30,"end":35,"link":null,"context":[0,68],"proposal":null,"labels":[],"probability":null,"group":0}',2.0,12,0,'2026-12-25 15:31:37');
INSERT INTO "answers" VALUES(2,'b8d2da954b7b4788923242585a992e9e',6,'question','{"task":"ner","kind":"span","doc":6,"start":0,"end":1,"link":null,"context":[0,79],"proposal":null,"labels":[],"probability":null,"group":0}',2.0,17,0,'2026-12-25 15:31:39');
INSERT INTO "answers" VALUES(3,'e6a4086babf8407a886a660da7870e70',6,'question','{"task":"ner","kind":"span","doc":6,"start":0,"end":1,"link":null,"context":[0,79],"proposal":null,"labels":[],"probability":null,"group":0}',2.0,17,0,'2026-12-25 15:31:39');
INSERT INTO "answers" VALUES(4,'54f9cdf7263e463991c21ab5a41dd93b',6,'skip','{"task":"ner","kind":"span","doc":6,"start":2,"end":8,"link":null,"context":[0,79],"proposal":null,"labels":[],"probability":null,"group":0}',2.0,17,0,'2026-12-25 15:31:39');
INSERT INTO "answers" VALUES(5,'undone',6,'question','{"task":"ner","kind":"span","doc":6,"start":9,"end":14,"link":null,"context":[0,79],"proposal":null,"labels":[],"probability":null,"group":0}',2.0,17,1,'2026-12-25 15:31:39');
INSERT INTO "answers" VALUES(6,'a11cf67b0f0a44deb9b99cea457f1795',6,'question','{"task":"ner","kind":"span","doc":6,"start":9,"end":14,"link":null,"context":[0,79],"proposal":null,"labels":[],"probability":null,"group":0}',2.0,17,0,'2026-12-25 15:31:39');
INSERT INTO "answers" VALUES(7,'ba62263037e740d19e01d3b14e36d650',7,'passage','null',2.0,15,0,'2026-12-25 15:31:39');
CREATE TABLE marks (
    id INTEGER PRIMARY KEY, passage INTEGER NOT NULL REFERENCES passages, mark TEXT NOT NULL,
    answer INTEGER REFERENCES answers, replaced_by INTEGER REFERENCES answers);
INSERT INTO "marks" VALUES(1,5,'{"kind":"outside","start":30,"end":35}',1,NULL);
INSERT INTO "marks" VALUES(2,6,'{"kind":"outside","start":0,"end":1}',2,3);
INSERT INTO "marks" VALUES(3,6,'{"start":0,"end":1,"label":"PORT|SHIP"}',3,NULL);
INSERT INTO "marks" VALUES(4,6,'{"kind":"outside","start":9,"end":14}',5,NULL);
INSERT INTO "marks" VALUES(5,6,'{"kind":"reject","start":9,"end":14}',6,NULL);
INSERT INTO "marks" VALUES(6,7,'{"start":17,"end":28,"label":"PORT"}',7,NULL);
INSERT INTO "marks" VALUES(7,7,'{"kind":"complete","start":0,"end":71}',7,NULL);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, held_out INTEGER, text TEXT NOT NULL,
    tokens TEXT NOT NULL, sentences TEXT NOT NULL, meta TEXT NOT NULL);
INSERT INTO "passages" VALUES(1,2,'🚢 A pilot from Kelby Sound boarded the Petrel and guided her past the reef.','[[0,1],[2,3],[4,9],[10,14],[15,20],[21,26],[27,34],[35,38],[39,45],[46,49],[50,56],[57,60],[61,65],[66,69],[70,74],[74,75]]','[]','{"file":"work.txt","line":1,"raw_tokens":true}');
INSERT INTO "passages" VALUES(2,NULL,'🚢 The council in Tarnholm voted on Monday to dredge the inner basin.','[[0,1],[2,5],[6,13],[14,16],[17,25],[26,31],[32,34],[35,41],[42,44],[45,51],[52,55],[56,61],[62,67],[67,68]]','[]','{"file":"work.txt","line":2,"raw_tokens":true}');
INSERT INTO "passages" VALUES(3,NULL,'🚢 Nobody expects the new crane to be ready before the herring season.','[[0,1],[2,8],[9,16],[17,20],[21,24],[25,30],[31,33],[34,36],[37,42],[43,49],[50,53],[54,61],[62,68],[68,69]]','[]','{"file":"work.txt","line":3,"raw_tokens":true}');
INSERT INTO "passages" VALUES(4,NULL,'🚢 A pilot from Eastmere boarded the Grey Heron and guided her past the reef.','[[0,1],[2,3],[4,9],[10,14],[15,23],[24,31],[32,35],[36,40],[41,46],[47,50],[51,57],[58,61],[62,66],[67,70],[71,75],[75,76]]','[]','{"file":"work.txt","line":4,"raw_tokens":true}');
INSERT INTO "passages" VALUES(5,NULL,'🚢 Passengers waited for hours while Saskia Okoro repaired the winch.','[[0,1],[2,12],[13,19],[20,23],[24,29],[30,35],[36,42],[43,48],[49,57],[58,61],[62,67],[67,68]]','[]','{"file":"work.txt","line":5,"raw_tokens":true}');
INSERT INTO "passages" VALUES(6,NULL,'🚢 Divers found no damage to the hull of the Marigold, according to Maren Vance.','[[0,1],[2,8],[9,14],[15,17],[18,24],[25,27],[28,31],[32,36],[37,39],[40,43],[44,52],[52,53],[54,63],[64,66],[67,72],[73,78],[78,79]]','[]','{"file":"work.txt","line":6,"raw_tokens":true}');
INSERT INTO "passages" VALUES(7,0,'🚢 The council in Port Selden voted on Monday to dredge the inner basin.','[[0,1],[2,5],[6,13],[14,16],[17,21],[22,28],[29,34],[35,37],[38,44],[45,47],[48,54],[55,58],[59,64],[65,70],[70,71]]','[]','{"file":"work.txt","line":7,"raw_tokens":true}');
INSERT INTO "passages" VALUES(8,NULL,'🚢 Saskia Ferreira, who has run the ferry office in Eastmere since spring, blamed the fog.','[[0,1],[2,8],[9,17],[17,18],[19,22],[23,26],[27,30],[31,34],[35,40],[41,47],[48,50],[51,59],[60,65],[66,72],[72,73],[74,80],[81,84],[85,88],[88,89]]','[]','{"file":"work.txt","line":8,"raw_tokens":true}');
INSERT INTO "passages" VALUES(9,1,'🚢 After two days of gales, Pavel Ferreira brought the Petrel safely into Marsh End.','[[0,1],[2,7],[8,11],[12,16],[17,19],[20,25],[25,26],[27,32],[33,41],[42,49],[50,53],[54,60],[61,67],[68,72],[73,78],[79,82],[82,83]]','[]','{"file":"work.txt","line":9,"raw_tokens":true}');
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY, answers INTEGER NOT NULL, seconds REAL NOT NULL,
    predictions TEXT NOT NULL);
INSERT INTO "rounds" VALUES(1,1,2.0,'{"9":[],"1":[],"7":[]}');
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('task','"ner"');
INSERT INTO "settings" VALUES('lang','"en"');
INSERT INTO "settings" VALUES('id','"e78284d2320941a5a50284aa135e823e"');
INSERT INTO "settings" VALUES('terms','[["Petrel",["SHIP"],[]],["Norvik",["PORT"],[]],["Marsh",["PERSON"],[]]]');
INSERT INTO "settings" VALUES('labels','["PERSON","PORT","SHIP"]');
INSERT INTO "settings" VALUES('scores','{"measure":"F1 of entities","rounds":1,"passages":1,"points":[{"answers":1,"seconds":2.0,"score":0.0}],"verdict":null}');
INSERT INTO "settings" VALUES('queue','[{"task":"ner","kind":"span","doc":8,"start":9,"end":17,"link":null,"context":[0,89],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.464,"group":0,"keyword":"ferreira"},{"task":"ner","kind":"span","doc":8,"start":17,"end":18,"link":null,"context":[0,89],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.551,"group":0,"keyword":","},{"task":"ner","kind":"span","doc":8,"start":19,"end":22,"link":null,"context":[0,89],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.506,"group":0,"keyword":"who"},{"task":"ner","kind":"span","doc":8,"start":23,"end":26,"link":null,"context":[0,89],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.534,"group":0,"keyword":"has"},{"task":"ner","kind":"span","doc":8,"start":27,"end":30,"link":null,"context":[0,89],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.519,"group":0,"keyword":"run"},{"task":"ner","kind":"span","doc":8,"start":31,"end":34,"link":null,"context":[0,89],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.474,"group":0,"keyword":"the"},{"task":"ner","kind":"span","doc":8,"start":51,"end":59,"link":null,"context":[0,89],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.43,"group":0,"keyword":"eastmere"},{"task":"ner","kind":"span","doc":8,"start":72,"end":73,"link":null,"context":[0,89],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.43,"group":0,"keyword":","},{"task":"ner","kind":"span","doc":8,"start":74,"end":80,"link":null,"context":[0,89],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.476,"group":0,"keyword":"blamed"},{"task":"ner","kind":"span","doc":8,"start":81,"end":84,"link":null,"context":[0,89],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.49,"group":0,"keyword":"the"},{"task":"ner","kind":"span","doc":8,"start":85,"end":88,"link":null,"context":[0,89],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.524,"group":0,"keyword":"fog"},{"task":"ner","kind":"span","doc":8,"start":88,"end":89,"link":null,"context":[0,89],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.475,"group":0,"keyword":"."},{"task":"ner","kind":"span","doc":6,"start":18,"end":24,"link":null,"context":[0,79],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.484,"group":1,"keyword":"damage"},{"task":"ner","kind":"span","doc":6,"start":28,"end":31,"link":null,"context":[0,79],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.519,"group":1,"keyword":"the"},{"task":"ner","kind":"span","doc":6,"start":52,"end":53,"link":null,"context":[0,79],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.506,"group":1,"keyword":","},{"task":"ner","kind":"span","doc":6,"start":73,"end":78,"link":null,"context":[0,79],"proposal":"ENTITY","labels":["ENTITY","PORT","SHIP","PERSON"],"probability":0.48,"group":1,"keyword":"vance"}]');
CREATE INDEX held_out_passages ON passages (held_out);
CREATE INDEX answers_by_passage ON answers (passage);
CREATE INDEX marks_by_passage ON marks (passage);
CREATE VIEW standing_marks AS
    SELECT marks.id, marks.passage, mark FROM marks
    LEFT JOIN answers given ON given.id = answer LEFT JOIN answers later ON later.id = replaced_by
    WHERE given.undone IS NOT 1 AND later.undone IS NOT 0;
COMMIT;
PRAGMA user_version = 1;
