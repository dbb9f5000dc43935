import shutil
import subprocess

import pytest

from launch.collect.report import edits
from sst.data.corpus import DEMO

NAME = r"=1+R&D_50% {x}|\y $é$ <img src=x onerror=alert(1)>"
HOSTILE = "</script><script>alert(1)</script> {{title}} zebra"


@pytest.fixture
def out(lab, finish, tmp_path):
    shutil.copytree(DEMO, tmp_path / "data" / NAME)
    lab.write_sweep(noise=["saliency", "rationale-30"], seed=[1, 2], dataset=[NAME])
    finish("--data", tmp_path / "data", "--only", "seed=1")
    finish("--only", "noise=saliency")
    path = next(lab.root.glob("runs/*saliency-1-*/outputs.txt"))
    path.write_text(HOSTILE + "\n" + path.read_text().partition("\n")[2])
    shutil.rmtree(tmp_path / "data")  # a report needs only the root
    lab("collect", "--out", tmp_path / "out")
    return tmp_path / "out"


def test_names_stay_text_in_every_table(out):
    assert r"=1+R\&D\_50\% \{x\}\textbar{}\textbackslash{}y" in (out / "tables.tex").read_text()
    assert r"=1+R\&D\_50% {x}\|\\y" in (out / "tables.md").read_text()
    assert f",'{NAME}," in (out / "runs.csv").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(out):
    document = r"\documentclass{article}\usepackage{booktabs,adjustbox,longtable}\begin{document}"
    document += r"\input{tables}\input{appendix}" + "".join(
        rf"\includegraphics{{figures/{path.name}}}" + "\n\n" for path in out.glob("figures/*.pdf")
    )
    (out / "thesis.tex").write_text(document + r"\end{document}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "thesis"], cwd=out, capture_output=True
    )
    assert done.returncode == 0 and b"too large" not in done.stdout, done.stdout[-2000:]


def test_the_report_works_alone_in_a_browser(out, browser, tmp_path):
    browser.goto(shutil.move(out / "report.html", tmp_path / "alone.html").as_uri())
    assert "3 of 4 runs are done" in browser.inner_text("body") and NAME in browser.inner_text("h3")
    assert browser.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    browser.click("#next")
    assert browser.inner_text("#count") == "11 to 20 of 100"
    browser.fill("#search", "ZEBRA")
    assert browser.inner_text("#count") == "1 to 1 of 1" and "</script><script>alert" in browser.inner_text("#rows")
    browser.get_by_label("saliency, seed 1").uncheck()
    assert browser.inner_text("#count") == "None"


def test_edits_are_found_whatever_the_tokenisation():
    assert edits("it was n't good .", "It was great.", True) == [
        ("=", "It was"),
        ("-", "n't good"),
        ("+", "great"),
        ("=", "."),
    ]
