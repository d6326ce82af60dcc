"""Reads the dialogue that an author wrote for a sample."""

from harness import files
from harness.formats import transcripts
from harness.formats.transcripts import TranscriptLine
from harness.model.test_set import Case, InlineData


def written_lines(case: Case) -> list[TranscriptLine]:
    """Returns the lines of a sample's dialogue, or none if it has no dialogue."""
    if case.interaction is None:
        return []
    if isinstance(case.interaction, InlineData):
        place = f"{case.origin}: interaction"
        data = case.interaction.text.encode()
    else:
        place = files.display_path(case.interaction.path)
        data = files.read(case.interaction.path)
    lines = transcripts.parse(data, place)
    return [line._replace(text=line.text.rstrip()) for line in lines]


def written_dialogue(case: Case) -> bytes | None:
    """Returns a sample's dialogue as a clean .interaction file, if it has one."""
    return transcripts.render(written_lines(case)) or None
