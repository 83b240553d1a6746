import re
import shutil

from helpers import SOURCE, save, stripes


def test_the_page_works_as_written(photos):
    shutil.copytree(photos / "train", "photos")
    shutil.copytree(photos / "test", "new_photos")
    save(stripes("vertical"), "photo.jpg")
    text = (SOURCE / "docs/python.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"^```python\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)), names)
    assert len(names["vectors"]) == 24 and names["search"].best_score_ == 1
