import copy
import pickle
import subprocess
import sys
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


def test_every_operation_can_be_called_from_a_hook_with_its_stand_ins_for_typing():
    program = """if True:
        from troth.model import do_without_typing
        do_without_typing()
        import msgspec
        from troth import client
        from troth.runtime.operation import Operation
        found = [getattr(c, name) for c in (client.Troth, client.Plumbing) for name in dir(c)]
        results = [each.arguments.result for each in found if isinstance(each, Operation)]
        print(len([*map(msgspec.json.Decoder, results)]))"""
    assert int(subprocess.check_output([sys.executable, "-c", program])) > 90


def test_outside_a_hook_the_names_of_typing_are_the_real_ones():
    from troth.model.access import Role

    assert "reviewer" in typing.get_args(Role)
