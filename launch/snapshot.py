"""A frozen copy of the code, so that editing it changes no job that is already submitted."""

import shutil
from pathlib import Path

import launch
import sst
from sst import files


def snapshot(store: Path) -> str:
    """The name of a folder in `store` that holds both packages as they are now."""
    sources = {
        str(path.relative_to(package.parent)): path.read_text(encoding="utf-8")
        for package in (Path(launch.__file__).parent, Path(sst.__file__).parent)
        for path in package.rglob("*")
        if path.suffix in (".py", ".html") and path.is_file()
    }
    name = files.digest(sources)
    if not (store / name).is_dir():
        draft = files.hidden_twin(store / name)
        for relative, text in sources.items():
            (draft / relative).parent.mkdir(parents=True, exist_ok=True)
            (draft / relative).write_text(text, encoding="utf-8")
        if not files.publish(draft, store / name):
            shutil.rmtree(draft)
    return name
