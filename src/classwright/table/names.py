"""What a column's name says about it."""

import re


def _words_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ID = _words_of("id uuid guid uid key identifier")
_NUMBERED = _words_of("no nr nbr num number code ref reference #")
_ROW = _words_of("index idx row rowid rownum rownames rowname unnamed mrn ssn iban email")
# Whose rows belong together, as against the kinds and places that many unrelated rows share.
_ENTITIES = _words_of(
    """patient subject participant person customer cust client user member borrower applicant student
    employee respondent household family account acct policy loan case device machine firm company
    player"""
)
_PEOPLE = _words_of("patient subject participant person customer client user borrower respondent")
_RECORDS = _words_of("record order invoice transaction encounter application serial sample passenger row")
_LOOKUPS = _words_of(
    """product item sku branch store shop type category class group segment region country state city
    district county area zone zip postal status source channel campaign plan department dept brand model
    disposition diagnosis diag currency language industry occupation sector level grade reason method
    office"""
)
_POSTAL = _words_of("zip zipcode postcode postalcode plz")
_AMOUNTS = _words_of("price amount cost income salary balance value revenue total age weight score count")
_DATES = _words_of("date dt datum dob timestamp")
_BIRTH = _words_of("birth birthday birthdate dob born")


def words(name: str) -> list[str]:
    """`customerID`, `Customer Id` and `customerid` all give customer and id."""
    found = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)]
    if found and found[-1].endswith("id") and found[-1][:-2] in _ENTITIES | _RECORDS | _LOOKUPS:
        found[-1:] = [found[-1][:-2], "id"]
    return found or [""]


def like_id(name: str) -> bool:
    parts = words(name)
    if parts[-1] in _ID or parts[0] == "id" or (len(parts) == 1 and parts[0] in _ROW | _NUMBERED - {"num"}):
        return True
    owners = _PEOPLE if parts[-1] == "code" else _ENTITIES | _RECORDS  # a loan code is a kind of loan
    return len(parts) > 1 and parts[-1] in _NUMBERED and parts[-2] in owners


def surely_entity(name: str) -> bool:
    """`family_id` and `patient_no` are ids, while `family_num` may be a count."""
    parts = words(name)
    return like_entity(name) and like_id(name) and (parts[-1] in _ID or bool(_PEOPLE.intersection(parts)))


def like_entity(name: str) -> bool:
    """Whether the name is that of a patient, a customer or the like, or of their id."""
    parts = words(name)
    if parts in (["id"], ["mrn"], ["pid"], ["subjid"], ["usubjid"]) or (
        len(parts) == 1 and parts[0] in _PEOPLE
    ):
        return True
    return like_id(name) and bool(_ENTITIES.intersection(parts)) and not _LOOKUPS.intersection(parts)


def like_group(name: str) -> bool:
    """Whether rows that share this column's value may be about one and the same thing."""
    parts = words(name)
    named = parts[-1] in _ID or (len(parts) > 1 and like_id(name))
    return like_entity(name) or (named and not _LOOKUPS.intersection(parts))


def like_code(name: str) -> bool:
    """Whether whole numbers under this name are labels and not amounts."""
    parts = words(name)
    return parts[-1] in _ID | _POSTAL | {"code"} or like_group(name)


def like_amount(name: str) -> bool:
    return bool(_AMOUNTS.intersection(words(name)))


def like_date(name: str) -> bool:
    return bool(_DATES.intersection(words(name)))


def like_stamp(name: str) -> bool:
    """Whether numbers under this name are moments, such as seconds since 1970."""
    return words(name)[-1] in ("timestamp", "datetime", "date")


def like_birth(name: str) -> bool:
    return bool(_BIRTH.intersection(words(name)))
