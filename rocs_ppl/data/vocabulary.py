"""The usual names of columns, and the words that stand for numbers."""

import re

END_NAMES = [("source", "target"), ("from", "to"), ("src", "dst"), ("sender", "receiver")]
ROLES = [
    *END_NAMES,
    *(("src", "tgt"), ("src", "dest"), ("sender", "recipient"), ("head", "tail")),
    *(("source", "dest"), ("source", "destination")),
    *(("origin", "destination"), ("ego", "alter"), ("subject", "object"), ("parent", "child")),
    *(("1", "2"), ("a", "b"), ("i", "j"), ("u", "v")),
]
WEIGHT_NAMES = [
    *("weight", "sign", "outcome", "link", "linked", "value", "rating", "score"),
    *("weights", "edgeweight", "w", "strength", "count", "interacts"),
]
NODE_NAMES = ["node", "id", "nodeid", "name"]
LABEL_NAMES = ["label", "class"]

_NODES = "node|vertex|user|item|person|actor|author|drug|compound|protein|gene|interactor|movie"
NODE_WORD = re.compile(rf"({_NODES})?(id|name|symbol)?")
_WORDS = [name for pair in END_NAMES for name in pair] + WEIGHT_NAMES + NODE_NAMES + LABEL_NAMES
HEADER_WORD = re.compile(
    rf"({_NODES}|row|column|ego|alter|origin|destination|head|tail|time|timestamp|v\d|"
    rf"{'|'.join(word for word in _WORDS if len(word) > 1)})(id|name|node|s|\d)?"
)
BOOKKEEPING = re.compile(r"ts?|(date)?time(stamp)?|date|year|day|key|index|edgeid|unnamed\d+")
KIND_OF_EDGE = re.compile(r"(edge)?(type|kind)|layer|relation(ship)?|interaction|predicate")
DISTANCE = re.compile(r".*(distance|length|cost).*|dist")
DEFAULT_NAME = re.compile(r"(v|x|c|col|column)?\d+")

GAPS = ["", "na", "n/a", "nan", "#n/a", "null", "none", "?", "-", "."]
TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
SIGNS = {
    **dict.fromkeys(("+", "positive", "pos", "friend", "ally", "trust", "like", "similar"), 1.0),
    **dict.fromkeys(("-", "\N{MINUS SIGN}", "negative", "neg", "enemy", "foe", "rival"), -1.0),
    **dict.fromkeys(("distrust", "dislike", "dissimilar"), -1.0),
}
ONE_WAY = {"directed": True, "undirected": False, "mutual": False}
