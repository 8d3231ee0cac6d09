"""What an operator installs. Nothing here is part of the wheel."""
