"""Turns a record into a JSON document, with the facts that the guide leaves implicit."""

from typing import Any

from countries import countries_in
from records import TYPES, Fact, Record, Span
from relations import HELD_OUT, IDS, IMPLIES, LABELS

Triple = tuple[int, str, int]
Facts = dict[Triple, list[Span]]
"""The clues of each head, relation id and tail."""

LOCATED_IN, COUNTRY, CONTAINS = "P131", "P17", "P150"
PARENT_ORGANISATION = "P749"
OF_A_PLACE = ("P19", "P20", "P551", "P937", "P159", "P740", "P276", "P119")
"""These also hold for the wider place in "born in Lyon, France"."""
OF_A_COUNTRY = (COUNTRY, "P27", "P495", "P1001", "P6", "P35")
"""These hold for "German" wherever they hold for "Germany", and the other way round."""


def implied(facts: Facts) -> Facts:
    """The facts with all that the schema says follows from them."""
    facts, waiting = dict(facts), list(facts)
    while waiting:
        head, relation, tail = triple = waiting.pop()
        for other in IMPLIES[relation]:
            new = (tail, other[1:], head) if other.startswith("-") else (head, other, tail)
            if new not in facts:
                facts[new] = facts[triple]
                waiting.append(new)
    return facts


def with_wider_places(record: Record, facts: Facts) -> Facts:
    """Follows chains of places: what lies in a town lies in that town's region and country."""

    def stands_before(place: int, wider: int) -> bool:
        ends = {end for _, end in record.entities[place].mentions}
        return any(
            start - 2 in ends and record.text[start - 2] == ","
            for start, _ in record.entities[wider].mentions
        )

    while True:
        steps = [triple for triple in facts if triple[1] in (LOCATED_IN, COUNTRY)]
        new: Facts = {}
        for (head, relation, place), clues in facts.items():
            for step, wider in [
                (step, wider) for start, step, wider in steps if start == place and wider != head
            ]:
                if relation == LOCATED_IN:
                    new[head, step, wider] = []
                elif relation in OF_A_PLACE and stands_before(place, wider):
                    new[head, relation, wider] = clues
        if new.keys() <= facts.keys():
            return facts
        facts = implied(new) | facts


def with_nationality_words(record: Record, facts: Facts) -> Facts:
    """Repeats a fact about a country for each other entity that stands for the same country."""
    countries = countries_in(record)

    def twins(entity: int) -> list[int]:
        return [it for it in countries if countries[it] == countries.get(entity)] or [entity]

    new: Facts = {
        (other_head, relation, other_tail): []
        for head, relation, tail in facts
        if relation in OF_A_COUNTRY
        for other_head in twins(head)
        for other_tail in twins(tail)
        if other_head not in twins(other_tail)
    }
    return implied(new) | facts


def stated(record: Record, facts: list[Fact]) -> Facts:
    """Those of the facts that have a relation of the model, with takeovers as ownership too."""
    found: Facts = {}
    for fact in facts:
        if relation := IDS.get(fact.relation):
            found.setdefault((fact.head, relation, fact.tail), fact.clues)
            if (
                relation == "acquired"
                and record.entities[fact.head].type == record.entities[fact.tail].type == "O"
            ):
                found.setdefault((fact.tail, PARENT_ORGANISATION, fact.head), fact.clues)
    return found


def document(
    name: str, record: Record, unjudged: tuple[str, ...] = (), *, free_names: bool = True
) -> dict[str, Any]:
    """`unjudged` names the relations whose absence from the record should teach nothing."""
    asserted = stated(record, [fact for fact in record.facts if fact.qualifier != "not"])
    confirmed = with_nationality_words(record, with_wider_places(record, implied(asserted)))
    # Re-DocRED gives this inverse only for the area that directly contains a place.
    for (head, relation, tail), clues in asserted.items():
        if (
            relation == LOCATED_IN
            and record.entities[head].type == "L"
            and CONTAINS not in unjudged
        ):
            confirmed.setdefault((tail, CONTAINS, head), clues)
    denied = implied(stated(record, [fact for fact in record.facts if fact.qualifier == "not"]))

    held_out = set()
    for fact in record.facts:
        if fact.relation.startswith("~") and free_names:
            if HELD_OUT.search(fact.relation):
                held_out.add((fact.head, fact.tail))
            else:
                facts = denied if fact.qualifier == "not" else confirmed
                facts[fact.head, fact.relation, fact.tail] = fact.clues
    held_out -= {(head, tail) for head, _, tail in denied | confirmed}

    index = {number: at for at, number in enumerate(record.entities)}
    result = {
        "id": name,
        "text": record.text,
        "entities": [
            {"type": TYPES[entity.type], "mentions": spans(entity.mentions)}
            for entity in record.entities.values()
        ],
        "relations": [
            fact_json((index[head], relation, index[tail]), (head, relation, tail) in confirmed)
            | {"clues": spans(clues)}
            for (head, relation, tail), clues in (denied | confirmed).items()
        ],
        "done": True,
        "ignored_pairs": [[index[head], index[tail]] for head, tail in sorted(held_out)],
    }
    return result | (
        {"judged": [relation for relation in LABELS if relation not in unjudged]}
        if unjudged
        else {}
    )


def fact_json(triple: Triple, holds: bool) -> dict[str, Any]:
    head, relation, tail = triple
    status = "confirmed" if holds else "rejected"
    return {
        "head": head,
        "tail": tail,
        "relation": relation,
        "label": LABELS.get(relation, relation.removeprefix("~")),
        "status": status,
    }


def spans(ranges: list[Span]) -> list[dict[str, int]]:
    return [{"start": start, "end": end} for start, end in ranges]
