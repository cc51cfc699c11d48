import copy
import pickle
import typing

import msgspec
import pytest

from troth.model import NamedTuple


class Light(NamedTuple):
    name: str
    size: int = 3


class Usual(typing.NamedTuple):
    name: str
    size: int = 3


@pytest.mark.parametrize(
    "use",
    [
        lambda kind: kind("a"),
        lambda kind: kind(size=1, name="a"),
        lambda kind: kind._make(iter(["a", 2])).size,
        lambda kind: kind("a")._replace(size=4)._asdict(),
        lambda kind: repr(kind("a")).removeprefix(kind.__name__),
        lambda kind: (kind._fields, kind._field_defaults, kind.__match_args__),
        lambda kind: [pickle.loads(pickle.dumps(kind("a"))).name, copy.deepcopy(kind("b")).name],
        lambda kind: msgspec.json.decode(b'["a"]', type=kind).size,
        lambda kind: msgspec.json.schema(kind)["$defs"][kind.__name__]["prefixItems"],
    ],
)
def test_it_does_what_the_usual_one_does(use):
    assert use(Light) == use(Usual)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: Light(),
        lambda: Light("a", 1, 2),
        lambda: Light("a", name="b"),
        lambda: Light("a", 1, colour="red"),
        lambda: Light("a")._replace(colour="red"),
        lambda: setattr(Light("a"), "size", 1),
    ],
)
def test_it_refuses_what_the_usual_one_refuses(misuse):
    with pytest.raises((TypeError, AttributeError)):
        misuse()
