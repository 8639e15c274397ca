"""The languages that guests are written in, as parameters of tests."""

import pytest


def in_languages(name, *languages, indirect=False):
    """Runs a test for each language. All tests of a language go to one worker, which builds its guests."""
    values = [pytest.param(language, marks=pytest.mark.xdist_group(language)) for language in languages]
    return pytest.mark.parametrize(name, values, indirect=indirect)
