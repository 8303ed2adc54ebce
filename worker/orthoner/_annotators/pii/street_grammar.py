"""The grammar of street addresses. It reads a string with one letter for each token's class.

N  a small number        F  one of four digits    Y  a year       Z  one of five or six digits
P  a postcode            O  an ordinal            f  a fraction   j  any other code
C  a capitalised word    T  a few capitals        L  one capital  l  a word in lower case
p  a particle            x  a stop word           n  "no number"  #  a word for "number"
K  "address"             Q  "postcode"            X  a post box   =  "is" or a colon
U  a part of a building  V  one without a number  W  a flat       |  a line's end, or another sign
B  a street word before the name, A one after it, D one on either side, S a whole name
b, a, d, s  the same, of words with other meanings too, and w, v, e such words in lower case
M, m  a unit of measure  R, r  a word for another number, such as "order"
"""

import re

_CAPITAL = "[CTLMbadsSVDB]"
_WORD = "[CTLMbadsSVDBAlpewvU]"
_TOWN = "[CTLMbadsSVDAp]"
_PART = "[UW]"
_CLOSES = "(?=[,.|]|$)"

_NUMBER = "(?>[NF](?:[-/][NFL]|L(?![Cl=]))*)(?![mM])"  # 12, 12-14, 12 B
_HOUSE = f",?(?:-?#=?)?(?:{_NUMBER}|n)"  # after the street
_FIRST = "(?<![-/rR])(?:[NFZ]|Y(?=[NF]))(?:/N)?(?:[-/]?[NFL])?V?,?"  # a house number before it
_NAME = (
    f"(?:[px]{{0,2}}(?:{_CAPITAL}|U|R(?=[CpR])|[NO]p?(?=C))"
    f"(?:(?:[plv]{{0,3}}|-)(?:{_CAPITAL}|[AKUR](?=[,NCp])|N(?=C{{1,3}},[Nn]))){{0,6}})"
)
_LOWER_NAME = "p{0,2}(?:[lCUvw]|Np?l)(?:p{0,2}[lCvw]){0,3}"


def _any_of(*choices: str) -> str:
    return f"(?:{'|'.join(choices)})"


_UNIT = "(?:[,.(-]{{0,2}}{}(?![mM]))".format(
    _any_of(
        f"(?:{_PART}[#=]?|L=)(?:LN|[NFYLOT])(?:[-/]?[NL](?![Cl]))?",  # Apt 4B
        r"[NO]\.?[UV](?![NF])L?",  # 3rd floor
        f"VL?|NC{_CLOSES}",  # bajo A, 5 Der.
        "#-?[NF](?:-N)?",
        "[NO][-,.]?[LT](?![ClA])|O|LN",  # 3º B
        r"[NL](?![lpxCBDAS=#]|-[NF]|\.C)",  # a number that opens nothing else
    )
)
_CODE = "(?:Q=?)?(?:[ZP](?![m/])|[FY](?=-?[CTs])|F(?=,C))"
_UP_TO_CODE = _any_of(
    f"[,.(-]{{0,2}}L?{_CODE}",  # 10115 Berlin
    # Houston, TX 77002
    f"[,(-]{{0,2}}(?:(?:{_TOWN}|[lvj]|[UT][NF])[,-]{{0,2}}){{1,10}}[.-]?(?:Q=?)?[ZP](?!m)",
    f",?(?:{_TOWN},?){{0,4}}(?:T,?|C)F(?![mlC])",  # Parramatta NSW 2150
    rf"\.(?:{_TOWN},?){{1,4}}(?:Q=?)?[ZP](?![ml])",
)
_REST = f"(?:{_CAPITAL}{{1,2}}(?=,?W))?{_UNIT}{{0,6}}(?:{_UP_TO_CODE}(?:,?{_PART}[#=]?[NF]L?)?)?"
# A flat, or a postcode with its town, before the street.
_LEAD = f"(?:{_PART}#?[NF]L?,?(?=[NFCS])|(?:[ZP],?p?C{{1,2}}|FC),(?=[BDSsC]))?"

_WORD_FIRST = _any_of(
    # Calle Mayor 5
    rf"(?:{_FIRST}|Y(?=B))?(?:B\.?{_NAME}(?:p{{0,2}}l){{0,2}}|[Dbd]{_NAME})"
    f"(?:{_HOUSE}|,?U[Nf](?:,N)?|,O|,?Y(?=[,.|UW]|$)|(?=,?[ZP]C))",
    f"b{_LOWER_NAME}{_HOUSE}{_CLOSES}",  # Camino real 5
    f"wp{{0,2}}C(?:p?C){{0,3}}{_HOUSE}(?!l)",  # via Roma 5
    f"w{_LOWER_NAME}#{_NUMBER}",  # jalan pacar no 4
    f"(?:{_FIRST})?[BD]{_LOWER_NAME}{_HOUSE}(?!ll)",  # calle mayor 5
    f"(?:{_FIRST}|Y,?)B(?:{_NAME}|{_LOWER_NAME})",  # 5 rue de la Paix
    f"{_FIRST}(?:[Dbd]{_NAME}|[Dwv]p{{0,2}}C(?:p?C){{0,3}}|Dp{{1,2}}l)",  # 5 place Vendôme
    f"[BDb](?:[NO]L?#-?{_NUMBER}|Np[Cl]{_HOUSE})",  # Calle 28 # 13-24
)
_MORE_FOLLOWS = f"(?=[,.]?{_PART}#?[NFL]|{_UNIT}{{0,4}}[,.-]?{_CODE}|,?[CTl]{{1,3}},?[Tlx]?[ZP])"
_WORD_LAST = _any_of(
    # 5 Main Street
    f"{_FIRST}(?!Mp)(?:{_CAPITAL}|[Oe]|[NU](?=[ADC]))(?:{_CAPITAL}|[OpN]){{0,3}}[AD]"
    f"(?:[LT](?![Cl])|{_NUMBER}(?=[,.|W]|$))?",
    f"{_FIRST}L?(?:[CTLbadsSO]p?){{1,3}}[ad](?![Cl])",  # 5 Elm Drive
    f"{_FIRST}[lOLTvwe]{{1,3}}[AD]",  # 5 main street
    f"(?:{_FIRST}|Y)(?:{_WORD}|O){{1,3}}[ABDadv]{_MORE_FOLLOWS}",  # 5 elm drive, apt 2
    f"(?<=[xK=])Y(?:{_CAPITAL}|O){{1,3}}[ADad](?=[,.|x]|$)",  # at 2020 Elm Street
    # Merkez Mah. 5. Sokak No: 3
    rf"(?:{_CAPITAL}{{1,3}}A,?){{0,2}}(?:{_CAPITAL}{{1,3}}|[NF]\.?)A#=?{_NUMBER}",
    f"(?:{_FIRST})?{_CAPITAL}{{1,3}}[AD]{_HOUSE}",  # Berliner Straße 5
    f"(?:{_FIRST})?{_CAPITAL}{{1,3}}l?e{_NUMBER}(?![lp])",  # Kálmán Imre u. 12
    f"Ca{_NUMBER}(?![lpC])",  # Grüner Weg 5
    f"(?:{_FIRST})?[Ss](?:#=?)?{_NUMBER}",  # Hauptstraße 5
)
_BOX = _any_of(
    f"(?:{_FIRST})?X[#=]{{0,2}}[NFYZ](?:-[NF])?(?![mM])",  # PO Box 5
    f"(?:{_PART}[NFY],?U[NFY]|[CT]C)W[TlU]Z",  # Unit 12 Box 34 APO AE 09012
)
_TOWNS_AND_CODE = f"(?:,{_TOWN}{{1,4}}){{1,3}}(?:[,-]?[ZP]|,?T,?F)(?![mMl/-])"
# Where the street word or the number is missing, what follows must tell.
_INCOMPLETE = _any_of(
    "(?:Cp{0,2}){1,3},?n",  # Avicena, s/n
    # Am Markt 3, 01067 Dresden
    f"(?:{_FIRST})?(?:[CLMasd]p{{0,2}}){{1,3}}{_HOUSE}"
    f"(?={_UNIT}{{0,4}}[,.-]?(?:Q=?[ZP]|[ZP][,-]?[CTs]|F[Cs](?![lC]))|,?W"
    f"|{_UNIT}{{0,4}}{_TOWNS_AND_CODE})",
    f"{_FIRST}(?:{_CAPITAL}p?){{1,4}}(?=,?W|#[NF]|{_TOWNS_AND_CODE})",  # 500 Dallas, Suite 29
    f"{_FIRST}S",  # 55 Broadway
    # Rose Cottage, Mill Lane, Norfolk NR21 0AB
    f"(?:{_CAPITAL}{{1,3}},)?{_CAPITAL}{{1,3}}[ADad](?={_TOWNS_AND_CODE})",
    f"(?:U#?|L#){_NUMBER}(?=,?[ZP]C|{_TOWNS_AND_CODE})",  # Plot 12, Hyderabad 500034
    "[lC]N(?=,?WN)",  # ленина 5 кв 3
    "W#?[NF]L?(?=[,.]?[CTUW]|[,.|]|$)",  # Apt 4
)
# After "address:", the rest of the line or sentence, if a name and a number open it.
_FORM_LINE = (
    "K=(?P<line>(?=[^|.=]{0,9}[NFZn](?![mM]))(?=[^|.=]{0,4}[CBDASbs])"
    "[^|.=xrRKQ]{2,24}(?<![,(-])(?=[.|]|$))"
)
# After "lives at", any words with a number.
_CUED = (
    f"K(?:l?={{1,2}}p?|[px]{{0,2}}(?=[NFZ]{{0,2}}{_CAPITAL})(?![^NFZ]{{0,9}}l[pl]))"
    f"(?![ZP],)(?P<cued>{_LEAD}"
    f"(?:(?:{_FIRST}|Y)(?!m)(?:{_WORD}|O){{1,5}}(?:{_HOUSE})?"
    f"|{_WORD}(?:,?{_WORD}){{0,8}}{_HOUSE}(?!ll)))"
)
_STREET = _LEAD + _any_of(_WORD_FIRST, _WORD_LAST, _BOX, _INCOMPLETE)
# Each form has a number within its first few tokens, and most places fail that quickly.
_MAY_OPEN = "(?![|xmrRj=,.#(/-])(?=[^|]{0,20}?[NFYZPOnf])"

# It starts at its group `line` or `cued`, if it has one.
ADDRESS = re.compile(_MAY_OPEN + _any_of(_FORM_LINE, _CUED, _STREET) + _REST)
# These two may follow it: a town and a country that end a sentence, or a postcode's town.
LAST_PLACES = re.compile("(?:[,-]{0,2}[CTsa](?:p{0,2}[CTsa]){0,3}+){1,3}(?=[.|]|,x|$)")
TOWN_OF_POSTCODE = re.compile("(?<=[ZPFY])(?<![CTl].)-?(?:[CTsa](?:p{1,2}C)?|l)")
