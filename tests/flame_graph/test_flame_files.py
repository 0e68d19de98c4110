"""The flame graph's files, read without a browser."""

import json
import re
from xml.etree import ElementTree

import pytest

from support.machine import corpus_files

STACKS = """\
shop.Main.main_[0];shop.Cart.total_[j];shop.Tax.<init>_[i] 400
shop.Main.main_[0];shop.Cart.total_[0] 100
shop.Main.main_[0];shop.Find.find_[j];shop.Tax.<init>_[i] 300
shop.Mailer.run_[j] 200
"""


def boxes(picture):
    """(label, row, left, share) of each box, with places as shares of the root."""
    groups = ElementTree.fromstring(picture).findall("{*}g")
    root = groups[0].find("{*}rect")
    for group in groups:
        title = group.find("{*}title").text
        label, percent = re.fullmatch(r"(?s)(.*) \(.*, ([\d.]+)%\)", title).groups()
        rect = group.find("{*}rect")
        share = float(percent) / 100
        assert float(rect.get("width")) == pytest.approx(share * float(root.get("width")), abs=1.1)
        left = (float(rect.get("x")) - float(root.get("x"))) / float(root.get("width"))
        yield label, (int(rect.get("y")) - int(root.get("y"))) // 18, round(left, 2), share


def test_the_picture_places_each_frame(ijen):
    assert list(boxes(ijen("convert", "-", "-o", "svg", input=STACKS).stdout)) == [
        ("all", 0, 0, 1), ("shop.Main.main", 1, 0, 0.8), ("shop.Mailer.run", 1, 0.8, 0.2),
        ("shop.Cart.total", 2, 0, 0.5), ("shop.Find.find", 2, 0.5, 0.3),
        ("shop.Tax.<init>", 3, 0, 0.4), ("shop.Tax.<init>", 3, 0.5, 0.3)]


def test_the_picture_follows_reverse(ijen):
    found = list(boxes(ijen("convert", "-", "-o", "svg", "--reverse", input=STACKS).stdout))
    assert found[1] == ("shop.Tax.<init>", 1, 0, 0.7) and ("shop.Find.find", 2, 0.4, 0.3) in found


def test_the_picture_says_when_it_leaves_out_narrow_frames(ijen):
    assert "not drawn" not in ijen("convert", "-", "-o", "svg", input=STACKS).stdout
    picture = ijen("convert", "-", "-o", "svg", input="wide 100000\nnarrow 1\n").stdout
    assert "not drawn" in picture and "narrow" not in picture


def test_hostile_names_stay_text_in_the_picture(ijen):
    names = ["</title><script>alert(1)</script>", "]]>&amp \"'", "🔥" * 200]
    picture = ijen("convert", "-", "-o", "svg", "--title", "<x>\udcff",
                   input=";".join([*names, "\x01\ufffe"]) + " 1\n").stdout
    assert [box[0] for box in boxes(picture)] == ["all", *names, "\ufffd\ufffd"]
    assert "<script" not in picture


def test_the_page_holds_names_as_plain_text_and_refers_to_nothing(ijen):
    page = ijen("convert", "-", "-o", "html", input=STACKS).stdout
    assert "shop.Cart.total" in page and "shop.Tax.<init>" in page
    assert "default-src 'none'" in page and "unsafe" not in page and "://" not in page


@pytest.mark.parametrize("count, total", [("0.002", "0.004"), ("9000000000000000000", "1.8e+19")])
def test_totals_that_are_tiny_or_huge_are_right(ijen, count, total):
    page = ijen("convert", "-", "-o", "html", input=f"a {count}\nb {count}\n").stdout
    assert {"name": "Total", "text": total} in header_of(page)["facts"]


def header_of(page):
    return json.loads(re.search(r'(?s)id="header">(.*?)</script>', page)[1])


def test_the_page_has_the_warnings_and_the_coarse_share(ijen, any_jdk, start_jvm, tmp_path):
    jvm = start_jvm(any_jdk, "Regressing", 60000, "slow")
    jvm.read_line("warm")
    recording = tmp_path / "gentle.jfr"
    ijen("-e", "cpu", "--gentle", "-d", 1, "-f", recording, jvm.pid)
    rows = ijen.view("quality", recording)
    quality = {row["metric"]: row["value"] for row in rows}
    assert quality["samples_coarse"] > 0
    coarse = f"{100 * quality['samples_coarse'] / quality['samples_taken']:.1f}%"

    header = header_of(ijen("convert", recording, "-o", "html").stdout)
    assert {"name": "Coarse", "text": coarse} in header["facts"]
    assert set(header["warnings"]) >= {row["value"] for row in rows if row["metric"] == "warning"}
    assert any("coarse" in warning for warning in header["warnings"])


@pytest.mark.parametrize("path", corpus_files("collapsed"))
def test_foreign_stacks_keep_their_total(ijen, path):
    total = json.loads(path.with_name(path.name + ".expected.json").read_text())["total"]
    root = ElementTree.fromstring(ijen("convert", path, "-o", "svg").stdout).find("{*}g/{*}title")
    assert float(root.text.split()[1].strip("(").replace(",", "")) == pytest.approx(total)
