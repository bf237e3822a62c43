import re
import sys
from importlib import import_module
from pathlib import Path

import scriptgap

POSSESSIVE_GROUP = re.compile(r"\)(?:[*+?]|\{[\d,]+\})\+")


def test_no_pattern_of_re_has_a_possessive_group():
    """Debian 12's Python 3.11.2 misreads (?:...)*+, but not its equal (?>(?:...)*)."""
    source = Path(scriptgap.__file__).parent
    for path in source.rglob("*.py"):
        if "re.compile(" in path.read_text("utf-8"):
            import_module(".".join(path.relative_to(source.parent).with_suffix("").parts))
    modules = [module for name, module in sys.modules.items() if name.startswith("scriptgap.")]
    values = [value for module in modules for value in vars(module).values()]
    values += [each for value in values if isinstance(value, list) for each in value]
    patterns = [str(value.pattern) for value in values if isinstance(value, re.Pattern)]

    assert len(patterns) > 50
    assert [each for each in patterns if POSSESSIVE_GROUP.search(each)] == []
