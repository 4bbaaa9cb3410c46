"""The feature templates that `words`, `tags` and the like stand for, in each stage.

`layout` is what a neural encoder does not see: where tokens lie, and for some, their case.
"""


def _presets(**templates: str) -> dict[str, list[str]]:
    return {name: listed.split() for name, listed in templates.items()}


_VECTORS = """
    vector1 vector2 vector3 vector4 vector5 vector6 vector7 vector8
    vector1[-1] vector2[-1] vector3[-1] vector4[-1] vector1[1] vector2[1] vector3[1] vector4[1]
"""

SPANS = _presets(
    words="""
        word[0] lower[-2] lower[-1] lower[0] lower[1] lower[2]
        prefix1[0] prefix2[0] prefix3[0] prefix4[0] suffix1[0] suffix2[0] suffix3[0] suffix4[0]
        suffix2[-1] suffix2[1] suffix3[-1] suffix3[1] shape[-1] shape[0] shape[1]
        shape[-1]+shape[0] shape[0]+shape[1] suffix2[-1]+suffix2[0] suffix2[0]+suffix2[1]
        lower[-1]+lower[0] lower[0]+lower[1]
    """,
    tags="""
        tag[-2] tag[-1] tag[0] tag[1] tag[2] tag[-2]+tag[-1] tag[-1]+tag[0] tag[0]+tag[1]
        tag[1]+tag[2] tag[-2]+tag[-1]+tag[0] tag[-1]+tag[0]+tag[1] tag[0]+tag[1]+tag[2]
    """,
    layout="shape",
    syntax="dep dep[-1] dep[1] dep+tag dep[-1]+dep dep+dep[1]",
    vectors=_VECTORS,
)

ENTITIES = SPANS | _presets(
    words="""
        word lower[-2] lower[-1] lower lower[1] lower[2] lower[-1]+lower lower+lower[1]
        prefix2 prefix3 prefix4 prefix5 suffix2 suffix3 suffix4 suffix5
        shape[-1] shape shape[1] shape[-1]+shape shape+shape[1] lower[-1]+shape shape+lower[1]
        group[-1] group group[1]
    """
)

ARGUMENTS = _presets(
    layout="distance predicates_between+punctuation_between+side",
    words="""
        distance predicate.lower+distance predicate.suffix2+distance predicate.lower+side
        lower+side lower[-1]+side lower[1]+side lower[-2]+side lower[2]+side lower+distance
        suffix2+side suffix3+side suffix2[-1]+side suffix2[1]+side suffix2+distance
        shape+side shape[-1]+shape+side shape+shape[1]+side lower[-1]+lower lower+lower[1]
        lower lower[-1] lower[1] predicate.lower+lower+side
        before_predicate.lower+distance after_predicate.lower+distance
        before_predicate.suffix2+predicate.suffix2+side
        predicates_between+punctuation_between+side is_predicate+predicates_between+side
        is_predicate[1]+predicates_between+side is_predicate[-1]+predicates_between+side
        lower+predicates_between+side lower[1]+predicates_between+side
        lower[-1]+predicates_between+side lower+punctuation_between+side
        group+side group+distance group[-1]+group+side group+group[1]+side group[-1]+group+group[1]
        predicate.group+distance before_predicate.group+predicate.group+distance
        group+predicates_between+side predicate.group+group+side
    """,
    tags="""
        tag+side tag+distance tag[-1]+tag+side tag+tag[1]+side predicate.tag+distance
        predicate.tag+tag+side tag[-1]+tag+tag[1]
    """,
    syntax="""
        tree_path+side tree_path+tree_branch.dep+side tree_edge+tree_edge[1]
        tree_path+tree_branch.dep+tree_edge+tree_edge[1] dep+tree_path+tree_edge
        tree_path+tree_branch.dep+predicate.dep tree_path+tree_branch.dep+predicate.tag
        tree_path+tree_branch.lower
    """,
)

ROLES = _presets(
    layout="side distance rank length+side rank+n_left+n_right",
    words="""
        side distance rank length+side rank+n_left+n_right
        predicate.lower predicate.prefix3+side predicate.suffix2+side predicate.shape+side
        predicate.prefix4+length+side predicate.prefix4+first.shape+side
        predicate.suffix2+first.lower+side predicate.lower+side predicate.lower+rank
        predicate.prefix4+side predicate.prefix4+rank
        predicate.suffix2+rank predicate.suffix3+side predicate.prefix4+rank+n_left+n_right
        first.lower first.lower+side last.lower last.lower+side first.lower+last.lower
        first.lower+inner1.lower first.lower+length first.lower+rank first.lower+predicate.prefix4
        first.suffix2+side last.suffix2+side last.suffix3 last.prefix4
        first.shape+side last.shape+side
        inner1.lower inner2.lower inner3.lower before.lower+side after.lower+side
        gap1.lower+side gap2.lower+side gap3.lower+side after_predicate.lower+side
        lead1.lower+predicate.suffix2+side lead2.lower+predicate.suffix2+side
        lead3.lower+predicate.suffix2+side first.lower[-1]+side first.lower[1]+side
        predicates_inside+side predicates_inside+first.lower
        first_is_predicate+last_is_predicate+side predicates_inside+predicate.prefix4+side
        lead1.group+predicate.group+side lead2.group+predicate.group+side
        lead3.group+predicate.group+side predicate.group+rank first.group+side last.group+side
        first.group+last.group first.group+length+side inner1.group inner2.group
        predicate.group+first.group+side first.group+predicate.prefix4+side
        before_predicate.group+predicate.group+first.group+side
        after_predicate.group+predicate.group+side gap1.group+side gap2.group+side gap3.group+side
        first.group[1]+side first.group[-1]+side before.group+side after.group+side
    """,
    tags="""
        predicate.tag+rank predicate.tag+side first.tag+side last.tag+side first.tag+last.tag
        predicate.tag+first.tag+side first.lower+last.tag
    """,
    syntax="""
        tree_head.lower tree_head.lemma+first.lower tree_head.tag+side tree_head.dep
        tree_head.dep+tree_path tree_head.dep+tree_frame+side tree_head.dep+predicate.lemma
        tree_head.dep+first.lower tree_head.dep+predicate.tag+side tree_head.dep+tree_head.lemma
        predicate.lemma+side predicate.lemma+first.lower predicate.dep+tree_path+side
        predicate.lemma+tree_frame+side
    """,
)

_EACH_EVENT = """
    @.lower @.prefix4 @.suffix2 @.suffix3 @.suffix2+sentences_apart before_@.lower after_@.lower
    before_@.lower+@.suffix2 @_opener.lower+sentences_apart @.lower+sentences_apart
    @_lead1.lower @_lead2.lower @_lead3.lower @_trail1.lower @_trail2.lower @_trail3.lower
"""
RELATIONS = _presets(
    layout="distance+sentences_apart events_between+sentences_apart",
    words=_EACH_EVENT.replace("@", "source")
    + _EACH_EVENT.replace("@", "target")
    + """
        distance+sentences_apart events_between+sentences_apart punctuation_between+sentences_apart
        source.suffix2+target.suffix2 source.lower+target.lower
        before_source.lower+before_target.lower
        gap1.lower+sentences_apart gap2.lower+sentences_apart gap3.lower+sentences_apart
        gap4.lower+sentences_apart gap5.lower+sentences_apart gap6.lower+sentences_apart
    """,
    tags="""
        source.tag target.tag source.tag+target.tag source.tag+target.tag+sentences_apart
        before_source.tag+source.tag before_target.tag+target.tag
    """,
    syntax="""
        tree_path source.dep+target.dep+tree_path source.dep target.dep
        tree_source_parent.lower tree_target_parent.lower
    """,
)

# Each span's own. It also sums the scores of its tokens, which have those of `ENTITIES`.
NESTED_SPANS = _presets(
    layout="length",
    words="""
        length text casings first.shape+last.shape first.lower+last.lower last.lower+length
        before.lower+after.lower before.lower+last.lower
    """,
    tags="first.tag+last.tag before.tag+after.tag",
)

_TYPED = """
    distance entities_between+rivals_between punctuation_between+entities_between fellows
    type_before type_after type_after_first+type_before_second sentences_apart
    gap_text gap_casings before.lower after.lower after_first.lower before_second.lower
    after_first.lower+next_after_first.lower next_before_second.lower+before_second.lower
    after_first.lower+before_second.lower after_first.lower+distance before_second.lower+distance
    after_first.group+before_second.group+entities_between
"""
_GAP = range(1, 13)
ENTITY_PAIRS = _presets(
    layout="first_type+second_type first_type+second_type+distance entities_between",
    words=" ".join(
        [
            "first_type+second_type first_type second_type",
            *(f"{template} first_type+second_type+{template}" for template in _TYPED.split()),
            *(f"gap{k}.prefix5 first_type+second_type+gap{k}.prefix5" for k in _GAP),
            *(
                f"first_type+second_type+{side}{k}.prefix5"
                for side in ("lead", "trail")
                for k in "123"
            ),
            "first.lower+second_type second.lower+first_type first_text second_text",
            "first_start.lower second_start.lower first.suffix3 second.suffix3",
            "first_text+second_text",
        ]
    ),
    tags="""
        first.tag+second.tag after_first.tag+before_second.tag+distance
        first_type+second_type+after_first.tag first_type+second_type+before_second.tag
    """,
    syntax="""
        tree_path first_type+second_type+tree_path first.dep+second.dep+tree_path
        tree_first_parent.lower+first.dep tree_second_parent.lower+second.dep
    """,
)

TAGS = _presets(
    layout="shape",
    words="""
        word lower[-2] lower[-1] lower lower[1] lower[2] lower[-1]+lower lower+lower[1]
        prefix1 prefix2 prefix3 prefix4 suffix1 suffix2 suffix3 suffix4 suffix5
        shape[-1] shape shape[1] shape[-1]+shape shape+shape[1] shape+suffix2
        suffix2[-1] suffix2[1] suffix3[-1] suffix3[1] lower[-1]+suffix2 suffix2+lower[1]
    """,
    vectors=_VECTORS,
)
# @ is the attribute that an earlier component set. The first template is the one to trust.
EARLIER_TAGS = ["@", "@+lower", "@+suffix3", "@+shape", "@[-1]+@", "@+@[1]"]

WORDS = _presets(
    words="""
        lower[-2] lower[-1] lower lower[1] lower[2]
        lower[-2]+lower[-1] lower[-1]+lower lower+lower[1] lower[1]+lower[2] lower[-1]+lower[1]
        lower[-2]+lower[-1]+lower lower[-1]+lower+lower[1] lower+lower[1]+lower[2]
        script[-2] script[-1] script script[1] script[2]
        script[-2]+script[-1] script[-1]+script script+script[1] script[1]+script[2]
        script[-2]+script[-1]+script script[-1]+script+script[1] script+script[1]+script[2]
        script[-1]+lower lower+script[1] lower[-1]+script script+lower[1]
    """
)
