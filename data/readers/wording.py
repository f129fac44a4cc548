"""What a column's name suggests. The values decide a role wherever they can; these cues settle what they leave open."""

import re
from collections.abc import Callable

from consultflow.data.readers.names import words


def _cue(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(rf"\b(?:{pattern})\b")
    return lambda name: bool(compiled.search(" ".join(words(name))))


invites_text = _cue(
    r"why|explain\w*|explanation|comments?|describe (?!your)|details?|elaborate|expand|feedback|suggest\w*|thoughts|"
    r"views?|ideas?|reasons?|reasoning|evidence|specify|tell us|own words|anything else|free ?text|open ended|"
    r"how (?:could|can|should|might|would you (?:improve|change))|what (?:do you think|else|would|could|should)|"
    r"^(?:answers?|responses?|text|body|statement|opinion|submission|message|notes?)$"
)
_OFFERS = (
    r"(?:please|^(?:q?\d+ )?) ?(?:select|tick|choose)|(?:select|tick|choose|check) (?:all|one|the|only|any|up to)|"
    r"all that apply|choices below|selected choice|of the following|of these|on a scale"
)
offers_options = _cue(_OFFERS)
invites_choice = _cue(rf"{_OFFERS}|which|rate|to what extent|how (?:often|likely|much|many|long|satisfied|important)")
invites_several = _cue(r"all that apply|(?:select|tick|check|choose) (?:all|any|up to|as many)")
follows_up = _cue(
    r"why|explain|explanation|reasons?|reasoning|elaborate|expand|your (?:answer|response|choice|rating|score)|"
    r"if (?:so|not|yes|no|you (?:answered|selected|said|agree|disagree))|^(?:please )?(?:add |give )?comments?$"
)
is_write_in = _cue(r"^others?(?: please)?(?: \w+){0,3}$|other text$|self describe|other please \w+$")
mentions_consent = _cue(r"consent|permission|publish\w*|publication|quot(?:e|ed|es|ing)|confidential")
mentions_time = _cue(r"time ?stamp|date ?time|date|time|submitted|created|started|completed|ended|modified|zeitstempel")
mentions_submission = _cue(r"submit\w*|submission|complet\w+|end(?:ed)?|finish\w*|received")
mentions_birth = _cue(r"birth\w*|born|dob")

_is_opinion = _cue(
    r"agree|disagree|think|should|support|oppose|believe|opinion|views?|consider part|impacts?|affect\w*|propos\w+|"
    r"important|satisfied|likely|feel|why|how much|improve|prefer(?! not| to)|comments?|own words|"
    r"(?:dis)?like|change|matters?|barriers?|problems?|issues?|concerns?|help|want|need|rate|how often|used?"
)
_is_about_self = _cue(r"your?|i|my|respondent")
_names_a_trait = _cue(
    r"age|aged|how old|born|birth|gender|sex|sexual\w*|trans|transgender|ethnic\w*|race|racial|heritage|religio\w+|faith|"
    r"belief|disab\w+|impairment|health conditions?|long (?:term|standing) (?:\w+ ){0,4}(?:illness|condition)\w*|"
    r"pregnan\w+|marital|married|carer|caring|income|education\w*|degree|qualification|employment|employed|occupation|"
    r"industry|sector|politic\w+|nationality|veteran|armed forces|tenure|region|country|county|nation|borough|ward|"
    r"district|local authority|live|reside\w*|based|responding (?:as|on behalf)|individual or|capacity|describes you|"
    r"(?:respondent|organi[sz]ation) (?:type|category|size)|(?:type|kind|size) of (?:respondent|organi[sz]ation)|"
    r"your (?:\w+ ){0,2}(?:relationship|connection|role)|geschlecht|alter|bundesland|sexe|edad|género"
)
_names_a_place = _cue(r"^(?:area|location|state|province|town|city|role|group)$")
_names_bookkeeping = _cue(
    r"^(?:(?:response|consultation|survey|completion) (?:status|state|type)|status|progress|finished|complete|"
    r"duration(?: in seconds)?|time (?:taken|spent)|(?:distribution )?channel|(?:user |start )?language|collector.*|"
    r".*version|visited pages.*|last page|seed|moderated|muted|weight|(?:total |quiz )?points|custom data \d|"
    r"external (?:data )?reference|q recaptcha score|referr?er(?: url)?|utm \w+|tags|analyst notes)$"
)

_FILLER = (
    "a about an and any applicable are at be best can code confirm contact contacted could current details digit do enter "
    "first for full give have here home if in is it last like line main may middle my number of on optional or our please "
    "preferred primary provide recipient required respondent responding s second so state submitter tell the to type us "
    "user we what whats work would write you your behalf given family personal business postal participant customer "
    "person located part half outward no ihr ihre votre su q question daytime street"
)
_DETAILS = (
    "name names surname forename firstname lastname fullname username initials signature email mail e address addresses "
    "postcode post zip zipcode phone telephone tel mobile cell fax ip browser agent identification latitude longitude lat "
    "lon lng long coordinates location organisation organization company employer job title position website twitter "
    "handle nhs ni national insurance passport date birth dob vorname nachname adresse telefon plz nom prénom nombre "
    "apellido correo courriel enw cyfeiriad"
)
_PERSONAL_WORDS = frozenset(f"{_FILLER} {_DETAILS}".split())
_names_a_detail = _cue(
    r"(?:sur|fore|first|last|full|user)?names?|initials|signature|e ?mail|address(?:es)?|post(?:al)? ?code|zip(?:code)?|"
    r"(?:tele)?phone|tel|mobile|fax|ip|browser|user agent|latitude|longitude|lat|lon|lng|coordinates|organi[sz]ation|"
    r"company|employer|job title|website|handle|(?:nhs|ni|insurance|passport|contact) (?:number|no|details)|"
    r"date of birth|birth date|dob|street|(?:vor|nach)name|adresse|telefon|plz|nom|prénom|nombre|apellido|correo|"
    r"courriel|enw|cyfeiriad"
)
requests_a_detail = _cue(
    r"(?:what is|what s|enter|provide|give|leave|add|tell us|state|supply|share|write|type)(?: us)?(?: with)? "
    r"(?:your|an?) (?:(?:full|first|last|home|work|contact|postal|organi[sz]ation s) )?"
    r"(?:(?:sur)?name|e ?mail|address|post ?code|zip|(?:tele)?phone|mobile|contact details)|"
    r"name of (?:your|the) (?:organi[sz]ation|company|business|group|employer)|"
    r"(?:which|what) (?:organi[sz]ation|company) (?:do|are) you"
)


def is_question(name: str) -> bool:
    return "?" in name or len(words(name)) > 4


def is_personal(name: str) -> bool:
    """Whether a clause of the name asks for a personal detail and nothing else, which a mere mention does not."""
    clauses = re.split(r"\s[-–]\s|[?:.]\s", re.sub(r"\(.*?\)", " ", name))
    asked = [" ".join(w for w in words(clause) if not re.fullmatch(r"q?\d+[a-z]?", w)) for clause in clauses]
    asked = [clause for clause in asked if clause]
    # After a question about something else, "Email" is one of its options.
    asked = asked[:1] if not asked or is_question(clauses[0]) else [asked[0], asked[-1]]
    return any(_names_a_detail(clause) and _PERSONAL_WORDS.issuperset(clause.split()) for clause in asked)


def is_demographic(name: str) -> bool:
    if not is_question(name):
        return (_names_a_trait(name) or _names_a_place(name)) and not _is_opinion(name)
    asked = name.split("?")[0]
    return _names_a_trait(asked) and (_is_about_self(asked) or not is_question(asked)) and not _is_opinion(asked)


def is_bookkeeping(name: str) -> bool:
    return "?" not in name and _names_bookkeeping(name)


def id_rank(name: str) -> int:
    """3 for the name of a response's or respondent's id, 2 for any other id, 1 for a running number, otherwise 0."""
    said = re.sub(r"^(respondent|response|participant|submission|user|record)id$", r"\1 id", " ".join(words(name)))
    if "?" in name or len(said.split()) > 4:
        return 0
    owner = r"(?:(?:respon(?:se|dent)|participant|submission|record|user|case|entry) )?"
    if re.fullmatch(rf"{owner}(?:id|identifier|uuid|guid)|id of response", said):
        return 3
    if re.search(r"\b(?:id|identifier|uuid|guid|ref|reference)(?: no| number)?$|^id\b", said):
        return 2
    return int(name.strip() == "#" or bool(re.fullmatch(rf"{owner}(?:no|number|num)|respondent|participant|row", said)))
