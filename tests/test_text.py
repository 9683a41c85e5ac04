from featcomb_app.text import printable


def test_controls_and_undecodable_bytes_are_escaped():
    assert printable("a\x1b[2J\n\x9b\u202e\udce9") == r"a\x1b[2J\n\x9b\u202e\udce9"


def test_any_script_is_left_alone():
    assert printable("[bold] café 猫 קט C:\\a") == "[bold] café 猫 קט C:\\a"
