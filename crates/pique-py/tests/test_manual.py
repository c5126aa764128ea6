import re
import subprocess
import sys


def test_the_manuals_examples_run_outside_the_checkout(root, pique, tmp_path):
    pique("new", tmp_path / "heist")
    page = (root / "docs/python.md").read_text()
    # The block that joins a cluster needs one, and `test_sweeps.py` covers that.
    blocks = [block for block in re.findall(r"```python\n(.*?)```", page, re.S) if "ray.init" not in block]
    assert len(blocks) >= 4
    (tmp_path / "manual.py").write_text("\n".join(blocks))
    subprocess.run([sys.executable, "-W", "error", "manual.py"], cwd=tmp_path, check=True)
    assert (tmp_path / "rows.csv").read_text().startswith("seed,")
