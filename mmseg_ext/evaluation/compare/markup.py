"""One table as Markdown, as LaTeX and for the terminal. Whatever its cells hold stays text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from prettytable import PrettyTable

UP, DOWN, MINUS, MISSING, PUBLISHED = "\u2191", "\u2193", "\u2212", "\u2013", "\u2020"

_MARKDOWN = str.maketrans({sign: f"\\{sign}" for sign in "\\`*_[]<>|&~$"})
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # At the start of a row, these would be read as arguments of the line break before them.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {UP: r"$\uparrow$", DOWN: r"$\downarrow$", MINUS: "$-$", MISSING: "--", PUBLISHED: r"$^\dagger$"}
)
_ASCII = str.maketrans({UP: "", DOWN: "", MINUS: "-", MISSING: "-", PUBLISHED: " (published)"})


class Bold(str):
    """A cell in bold."""


@dataclass
class Table:
    """The first column holds names. `notes` are sentences of ours, for a caption."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = field(default_factory=list)

    def markdown(self) -> str:
        header, *rows = self._cells(_MARKDOWN, "**%s**")
        rule = [":--", *["--:"] * (len(header) - 1)]
        lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
        return "\n".join([*lines, "", *self.notes, ""])

    def latex(self) -> str:
        header, *rows = (" & ".join(row) + r" \\" for row in self._cells(_LATEX, r"\textbf{%s}"))
        comments = [f"% {note}" for note in (*self.notes, r"Needs \usepackage{booktabs}.")]
        begin = rf"\begin{{tabular}}{{l{'c' * (len(self.header) - 1)}}}"
        return "\n".join(
            [*comments, begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""]
        )

    def text(self) -> str:
        """With a star for bold."""
        header, *rows = self._cells(_ASCII, "%s *")
        table = PrettyTable([cell.strip() for cell in header], align="l")
        table.add_rows(rows)
        return table.get_string()

    def _cells(self, escapes: dict, bold: str) -> list[list[str]]:
        return [
            [(bold if isinstance(cell, Bold) else "%s") % " ".join(cell.split()).translate(escapes) for cell in row]
            for row in (self.header, *self.rows)
        ]
