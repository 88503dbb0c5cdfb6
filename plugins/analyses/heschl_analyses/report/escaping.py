"""Users' text as LaTeX and as Markdown, in which it stays text."""

import re
import unicodedata

_LATEX = {
    **{mark: f"\\{mark}" for mark in "#$%&_"},
    # BibTeX counts braces even after a backslash, so these go by name.
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # After the end of a table's row, these would be read as its options.
    **{mark: f"{{{mark}}}" for mark in "[]*"},
}
_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "  # noqa: SIM905
        "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(),
        strict=True,
    )
)
_MARKDOWN = re.compile(r"[\\`*_{}\[\]<>#|~^$@&]")


def as_latex(text: str) -> str:
    """On one line. Scripts other than Latin and Greek are kept, and need XeLaTeX or LuaLaTeX."""
    pieces = (
        f"$\\{_GREEK[letter]}$" if letter in _GREEK else _LATEX.get(letter, letter)
        for letter in _one_line(text)
    )
    return re.sub("-(?=-)", "-{}", "".join(pieces))


def as_markdown(text: str) -> str:
    """On one line, and safe anywhere but at the start of one."""
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def _one_line(text: str) -> str:
    words = unicodedata.normalize("NFC", text).split()
    return "".join(filter(str.isprintable, " ".join(words)))
