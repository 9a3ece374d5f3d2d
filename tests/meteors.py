"""The manual's game with objects."""

import re
from pathlib import Path

_PAGE = Path(__file__).parent.parent / "docs/objects.md"
exec(re.search(r"(?s)```python\n# meteors\.py\n(.*?)```", _PAGE.read_text())[1])
