"""What became of a run's replies: their definitions, why some have none, and what they cost."""

import logging
from collections import defaultdict
from collections.abc import Mapping

from reference_systems.common.journal import Answer
from reference_systems.prompted.model import AT_THE_LIMIT
from vdm_bench.errors import counted, quoted
from vdm_bench.prompting.replies import RULES, Found
from vdm_bench.support.chat import CUT_OFF, FILTERED, REJECTED, Reply

logger = logging.getLogger(__name__)

_CAUSES = {
    CUT_OFF: "{were} cut off at the limit, and counted as empty. Raise --max-new-tokens",
    FILTERED: "{were} stopped by a content filter, and counted as empty",
    REJECTED: "{were} rejected by the server, and counted as empty. The same command asks again",
}
_NO_DEFINITION = "held no definition. A model that reasons needs more --max-new-tokens"


def found_in(answer: Answer, word: str | None, rule: str) -> Found:
    return RULES[rule](Reply(answer["output"], answer.get("finish_reason")).text, word)


def trouble_with(answer: Answer, found: Found) -> str | None:
    """Completes "3 replies ...", once its verb is filled in."""
    reason = str(answer.get("finish_reason"))
    if not found.definition:
        return _CAUSES.get(
            reason, "refused to answer, and counted as empty" if answer.get("refusal") else _NO_DEFINITION
        )
    if reason == AT_THE_LIMIT:
        return "reached --max-new-tokens, and {were} read up to there"
    return "did not mark the definition, so the rule guessed at it" if found.is_guess else None


def troubles(answers: Mapping[str, Answer], found: Mapping[str, Found]) -> list[str]:
    ids = defaultdict(list)
    for id, answer in answers.items():
        if trouble := trouble_with(answer, found[id]):
            ids[trouble].append(id)
    return [
        f"{counted(len(some), 'reply', 'replies')} {trouble.format(were='was' if len(some) == 1 else 'were')}"
        + f". The first is to {quoted(some[0])}"
        + (f": {refusal}" if (refusal := answers[some[0]].get("refusal")) else ".")
        for trouble, some in ids.items()
    ]


def log_tokens(answers: Mapping[str, Answer]) -> None:
    if usages := [usage for answer in answers.values() if isinstance(usage := answer.get("usage"), dict)]:
        read, written = (
            sum(count for each in usages if type(count := each.get(kind)) is int)
            for kind in ("prompt_tokens", "completion_tokens")
        )
        replies = counted(len(usages), "reply", "replies")
        logger.info("Tokens used by %s: %s read and %s written.", replies, f"{read:,}", f"{written:,}")
