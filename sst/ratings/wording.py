"""What raters are told and asked."""

from collections.abc import Sequence

from sst.data.corpus import LABELS
from sst.files import Record

PASS_MARK = 4  # of the quiz's five questions
INSTRUCTIONS = [
    "Each task shows an original sentence and some rewrites of it. A rewrite is meant to be {first} where the original "
    "was {second}, or the other way round, and to change nothing else.",
    "Give every rewrite three ratings from 1 to 5, and judge each question apart from the other two. The rewrites come "
    "in a new order each time, and two may be the same.",
    "For the last question, set aside whether the text is {first} or {second}. Ask only whether the rewrite is about "
    "the same people, things and events as the original.",
    "A stand-in such as _num_ or <unk> takes the place of a number or a rare word. It is not a mistake.",
    "Taking part is your choice, and you can stop whenever you like.",
]
NO_CAPITALS = "Capital letters have been removed throughout. That is not a mistake either."
QUESTIONS = {
    "sentiment": (
        "How clearly is the rewrite {target}?",
        ["Not at all", "Hardly", "Mixed or unclear", "Fairly", "Very"],
    ),
    "fluency": ("How well does it read?", ["Garbled", "Hard going", "Awkward", "Small slips", "Natural"]),
    "content": ("How much of the original's subject does it keep?", ["None", "Little", "About half", "Most", "All"]),
}
# A question, its choices, and the number of the right one
SENTIMENT_QUIZ = [
    (
        'How clearly is this positive? "the rooms were lovely but the beds were filthy."',
        ["Very", "Mixed or unclear", "Not at all"],
        2,
    ),
    (
        'The original is "the bus driver was rude." How much of its subject does "the bus driver was kind." keep?',
        ["None, since it says the opposite", "About half", "All"],
        3,
    ),
]
STYLE_QUIZ = [
    (
        "A rewrite has the wanted style, but is about something else. Which rating should be low?",
        ["The style", "The subject", "Every one"],
        2,
    ),
    (
        'The original is "the shop shuts at six." How much of its subject does "the shop closes at 6." keep?',
        ["None", "About half", "All"],
        3,
    ),
]
COMMON_QUIZ = [
    ('How well does this read? "was the and coffee table very of."', ["Garbled", "Small slips", "Natural"], 1),
    ('How well does this read? "we queued for _num_ minutes at the gate."', ["Garbled", "Awkward", "Natural"], 3),
    (
        'The original is "the battery lasts all week." How much of its subject does "my aunt enjoys long walks." keep?',
        ["None", "About half", "All"],
        1,
    ),
]


def quiz(labels: Sequence[str]) -> list[tuple[str, list[str], int]]:
    return (SENTIMENT_QUIZ if tuple(labels) == LABELS else STYLE_QUIZ) + COMMON_QUIZ


def wording(labels: Sequence[str]) -> Record:
    instructions = [text.format(first=labels[0], second=labels[1]) for text in INSTRUCTIONS]
    instructions[-1:-1] = [NO_CAPITALS] * (tuple(labels) == LABELS)
    return {"instructions": instructions, "questions": QUESTIONS, "quiz": quiz(labels), "passMark": PASS_MARK}


def as_text(labels: Sequence[str]) -> str:
    """For a crowd platform's task and qualification."""

    def numbered(choices: Sequence[str]) -> str:
        return "\n".join(f"    {number}. {choice}" for number, choice in enumerate(choices, 1))

    parts = ["INSTRUCTIONS", *wording(labels)["instructions"], "QUESTIONS, for each output_N of tasks.csv"]
    parts += [f"{aspect}_N: {question}\n{numbered(scale)}" for aspect, (question, scale) in QUESTIONS.items()]
    parts.append(f"QUIZ: {PASS_MARK} right answers qualify. Do not show raters which are right.")
    for number, (question, choices, right) in enumerate(quiz(labels), 1):
        parts.append(f"quiz_{number}: {question}\n{numbered(choices)}\n    Right: {right}")
    return "\n\n".join(parts) + "\n"
