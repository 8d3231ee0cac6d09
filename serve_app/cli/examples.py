"""The examples at the end of each command's `--help`, unless its docstring has its own."""

EXAMPLES = {
    "onset": ['onset say "Hello there." --play', "onset serve"],
    "serve": ["onset serve", "onset serve --languages en,zh --port 8880"],
    "say": [
        'onset say "Hello there." --play',
        "echo Hello there. | onset say -o hello.mp3",
        "onset say -f story.txt --voice bf_emma -o story.m4a --subtitles story.srt",
        'llm "Tell me a story." | onset say --play --url http://127.0.0.1:8000',
    ],
    "batch": ["onset batch texts.csv -o audio --format mp3"],
    "preview": [
        'onset preview "Dr. Lee arrives at 9:30."',
        "onset preview -f story.txt --lexicon words.csv --words",
    ],
    "voices": ["onset voices --language en", "onset voices --url http://127.0.0.1:8000 --json"],
    "mcp": ["onset mcp --languages en", "onset mcp --url http://127.0.0.1:8000"],
    "build": ["onset build --languages en"],
    "bench": ["onset bench --url http://127.0.0.1:8000 --concurrency 1,4"],
    "gate": ["onset gate --baseline http://127.0.0.1:8000 --candidate http://127.0.0.1:8001"],
    "node": ["onset node --port 8001"],
}


def epilog(command: str) -> str:
    # A paragraph that starts with \b is not wrapped, so each example can be copied as one line.
    return "\n  ".join(["\b\nExamples:", *EXAMPLES[command]])
