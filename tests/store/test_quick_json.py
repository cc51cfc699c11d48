import json
import subprocess
import sys

import pytest

from troth.store.quick_json import dumps, loads

VALUES = [None, 2**70, -0.5, "é\n\ud800😀", [], {"a": [1, (True, {"b": None})], 3: float("inf")}]


@pytest.mark.parametrize("value", VALUES, ids=ascii)
def test_it_writes_and_reads_as_json_does(value):
    text = json.dumps(value)
    assert dumps(value) == text
    for saved in (text, f" {text}\r\n", text.encode(), *map(text.encode, ("utf-8-sig", "utf-16"))):
        assert loads(saved) == json.loads(text)


@pytest.mark.parametrize("text", ["", '{"a": ', '{"a" 1}', "[1] 2", '"\\x"', b"\xff", "nul"])
def test_bad_text_is_a_value_error_even_before_json_is_imported(text):
    program = (
        "from troth.store.quick_json import loads\n"
        f"try: loads({text!r})\nexcept ValueError: print('refused')"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"refused"


def test_what_json_cannot_hold_is_refused():
    with pytest.raises(TypeError, match="set"):
        dumps([{1}])
