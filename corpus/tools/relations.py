"""The guide's names for relations, and the ids that the model gives them."""


def _table(pairs: str) -> dict[str, str]:
    return {name: relation for name, relation in (pair.split("=") for pair in pairs.split())}


DOCRED = _table("""
    author=P50 award=P166 basin_country=P205 birthdate=P569 birthplace=P19 capital_of=P1376 cast=P161
    chairperson=P488 characters=P674 child=P40 citizenship=P27 claimed_by=P1336 composer=P86 conflict=P607
    continent=P30 country=P17 creator=P170 deathdate=P570 deathplace=P20 developer=P178 director=P57
    dissolved=P576 educated_at=P69 employer=P108 end=P582 ethnic_group=P172 father=P22 flows_into=P403
    follows=P155 formed_in=P740 founded_by=P112 genre=P136 head_of_government=P6 head_of_state=P35
    headquarters=P159 inception=P571 influenced_by=P737 instance_of=P31 jurisdiction=P1001 language=P364
    league=P118 legislature=P194 located_in=P131 location=P276 lyricist=P676 manufacturer=P176
    member_of=P463 military_branch=P241 mother=P25 network=P449 official_language=P37 on_terrain=P706
    on_water=P206 operator=P137 origin=P495 owned_by=P127 parent_org=P749 parent_taxon=P171 part_of=P361
    participant_of=P1344 party=P102 performer=P175 platform=P400 position_held=P39 producer=P162
    produces=P1056 production_company=P272 published=P577 publisher=P123 record_label=P264 religion=P140
    replaces=P1365 residence=P551 screenwriter=P58 separated_from=P807 series=P179 set_in=P840
    sibling=P3373 sister_city=P190 speaks=P1412 spouse=P26 start=P580 subclass_of=P279 team=P54
    when=P585 workplace=P937
""")

# A relation that Wikidata lacks has its name for an id.
EVERYDAY = _table("""
    based_on=P144 board_member=P3320 borders=P47 buried_in=P119 chief_executive=P169 coach=P286
    employees=P1128 killed_by=P157 named_after=P138 nominated_for=P1411 partner=P451 partnered_with=P2652
    population=P1082 relative=P1038 represents=P1268 revenue=P2139 sponsor=P859 student_of=P1066
    acquired=acquired age=age competes_with=competes_with criticised=criticised defeated=defeated
    endorsed=endorsed friend=friend has_site_in=has_site_in invested_in=invested_in merged_with=merged_with
    met=met reports_to=reports_to succeeded=succeeded sued=sued supplies=supplies visited=visited
    worked_with=worked_with
""")

IDS = DOCRED | EVERYDAY
