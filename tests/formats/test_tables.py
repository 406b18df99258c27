import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from vdm_bench.formats.tables import Table


def table_of(name):
    return Table(["system", "score"], [[name, -1.5]])


@pytest.mark.parametrize("name", ["=1+1", "+x", "-x", "@SUM(A1)", "\t=1", " =1"])
def test_csv_keeps_a_formula_as_text_and_a_negative_number_as_a_number(name):
    [_, row] = csv.reader(io.StringIO(table_of(name).render("csv")))
    assert row == ["'" + name.replace("\t", " "), "-1.5"]


@given(st.text("ab_*`[]()<>&|\\~!#:/", min_size=1, max_size=12))
def test_a_markdown_parser_finds_the_name_as_plain_text(name):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table_of(name).render("markdown"))
    cells = [token.children for token in tokens if token.type == "inline"]
    assert [[(child.type, child.content) for child in cell] for cell in cells[2:]] == [
        [("text", name)],
        [("text", "-1.50")],
    ]


def test_latex_escapes_every_special_character():
    line = table_of("[a] \\input{x} 5% & $_#^~").render("latex").splitlines()[4]
    assert line == (
        r"{[}a{]} \textbackslash{}input\{x\} 5\% \& \$\_\#\textasciicircum{}\textasciitilde{} & -1.50 \\"
    )


def test_text_holds_no_control_character_from_a_name():
    assert table_of("a\x1b[2J\nb").render().splitlines()[2] == "a [2J b  -1.50"
