BEGIN TRANSACTION;
CREATE TABLE answers (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, passage INTEGER NOT NULL REFERENCES passages,
    kind TEXT NOT NULL CHECK (kind IN ('question', 'skip', 'passage', 'skip passage')),
    question TEXT NOT NULL, seconds REAL NOT NULL, tokens INTEGER NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0, at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, maker TEXT, shared TEXT, changes INTEGER REFERENCES answers);
INSERT INTO "answers" VALUES(1,'a',1,'question','{"task":"ner","kind":"span","doc":1,"start":0,"end":11,"link":null,"context":[0,33],"proposal":null,"labels":[],"probability":null,"group":0,"chosen":null,"verdict":"yes"}',2.0,6,0,'2026-12-31 06:30:00','ann','1 ner span 0 11',NULL);
INSERT INTO "answers" VALUES(2,'b',1,'question','{"task":"ner","kind":"span","doc":1,"start":0,"end":11,"link":null,"context":[0,33],"proposal":null,"labels":[],"probability":null,"group":0,"chosen":null,"verdict":"yes"}',2.0,6,0,'2026-12-31 06:30:00','bo','1 ner span 0 11',NULL);
INSERT INTO "answers" VALUES(3,'c',1,'question','{"task":"ner","kind":"span","doc":1,"start":28,"end":33,"link":null,"context":[0,33],"proposal":null,"labels":[],"probability":null,"group":0,"chosen":null,"verdict":"yes"}',2.0,6,0,'2026-12-31 06:30:00','ann','1 ner span 28 33',NULL);
INSERT INTO "answers" VALUES(4,'d',1,'question','{"task":"ner","kind":"span","doc":1,"start":23,"end":33,"link":null,"context":[0,33],"proposal":null,"labels":[],"probability":null,"group":0,"chosen":null,"verdict":"yes"}',2.0,6,1,'2026-12-31 06:30:00','ann','1 ner span 23 33',NULL);
INSERT INTO "answers" VALUES(5,'e',1,'question','{"task":"ner","kind":"span","doc":1,"start":23,"end":33,"link":null,"context":[0,33],"proposal":null,"labels":[],"probability":null,"group":0,"chosen":null,"verdict":"yes"}',2.0,6,0,'2026-12-31 06:30:00','ann','1 ner span 23 33',4);
INSERT INTO "answers" VALUES(6,'f',1,'question','{"task":"relation","kind":"relation","doc":1,"start":0,"end":11,"link":[23,33],"context":[0,33],"proposal":null,"labels":[],"probability":null,"group":0,"chosen":null,"verdict":"yes"}',2.0,6,0,'2026-12-31 06:30:00','ann','1 relation relation 0 11 23 33',NULL);
INSERT INTO "answers" VALUES(7,'g',2,'question','{"task":"ner","kind":"span","doc":2,"start":16,"end":22,"link":null,"context":[0,22],"proposal":null,"labels":[],"probability":null,"group":0,"chosen":null,"verdict":"yes"}',2.0,4,1,'2026-12-31 06:30:00','bo','2 ner span 16 22',NULL);
CREATE TABLE drafts (
    passage INTEGER REFERENCES passages, place TEXT, maker TEXT, question TEXT NOT NULL,
    marks TEXT, stamp REAL NOT NULL, PRIMARY KEY (maker, passage, place));
INSERT INTO "drafts" VALUES(2,'','bo','null','[["ner",{"start":4,"end":10,"label":"SHIP"}]]',1.0);
CREATE TABLE marks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, passage INTEGER NOT NULL REFERENCES passages,
    task TEXT NOT NULL, mark TEXT NOT NULL, answer INTEGER REFERENCES answers);
INSERT INTO "marks" VALUES(1,1,'ner','{"start":0,"end":11,"label":"PERSON","by":"ann"}',1);
INSERT INTO "marks" VALUES(2,1,'ner','{"start":0,"end":11,"label":"SHIP","by":"bo"}',2);
INSERT INTO "marks" VALUES(3,1,'ner','{"start":28,"end":33,"label":"PERSON","by":"ann"}',3);
INSERT INTO "marks" VALUES(4,1,'ner','{"start":23,"end":33,"label":"PERSON","by":"ann"}',4);
INSERT INTO "marks" VALUES(5,1,'ner','{"start":23,"end":33,"label":"SHIP","by":"ann"}',5);
INSERT INTO "marks" VALUES(6,1,'relation','{"kind":"relation","start":0,"end":11,"label":"SAILS","link":[23,33],"by":"ann"}',6);
INSERT INTO "marks" VALUES(7,2,'ner','{"start":16,"end":22,"label":"SHIP","by":"bo"}',7);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, held_out INTEGER, text TEXT NOT NULL,
    tokens TEXT NOT NULL, sentences TEXT NOT NULL, meta TEXT NOT NULL);
INSERT INTO "passages" VALUES(1,NULL,'Ines Harlow sailed the Grey Heron','[[0,4],[5,11],[12,18],[19,22],[23,27],[28,33]]','[]','{"file":"work.txt","line":1,"raw_tokens":true}');
INSERT INTO "passages" VALUES(2,NULL,'The Petrel left Norvik','[[0,3],[4,10],[11,15],[16,22]]','[]','{"file":"work.txt","line":2,"raw_tokens":true}');
CREATE TABLE people (name TEXT PRIMARY KEY, link TEXT UNIQUE);
INSERT INTO "people" VALUES('ann','ann-link');
INSERT INTO "people" VALUES('bo','bo-link');
CREATE TABLE replacements (
    mark INTEGER, answer INTEGER REFERENCES answers, PRIMARY KEY (mark, answer)) WITHOUT ROWID;
INSERT INTO "replacements" VALUES(3,4);
INSERT INTO "replacements" VALUES(3,5);
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY, answers INTEGER NOT NULL, seconds REAL NOT NULL,
    predictions TEXT NOT NULL);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('lang','"en"');
INSERT INTO "settings" VALUES('id','"6c71547b574242eb92f2396680cd0d17"');
INSERT INTO "settings" VALUES('overlap','1');
INSERT INTO "settings" VALUES('label_sets','{"ner":["PERSON","SHIP"],"relation":["SAILS"]}');
INSERT INTO "settings" VALUES('queue','[]');
CREATE TABLE uncut (id INTEGER PRIMARY KEY, text TEXT NOT NULL, meta TEXT NOT NULL);
CREATE INDEX held_out_passages ON passages (held_out);
CREATE INDEX answers_by_passage ON answers (passage);
CREATE INDEX shared_answers ON answers (shared, maker, kind) WHERE shared NOT NULL AND NOT undone;
CREATE INDEX marks_by_passage ON marks (passage);
CREATE VIEW standing_marks AS
    SELECT marks.* FROM marks LEFT JOIN answers given ON given.id = marks.answer
    WHERE given.undone IS NOT 1 AND NOT EXISTS (
        SELECT 1 FROM replacements JOIN answers later ON later.id = replacements.answer
        WHERE replacements.mark = marks.id AND NOT later.undone);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('marks',7);
COMMIT;
PRAGMA user_version = 3;
