"""How often text is read acceptably, by Onset and by espeak-ng and misaki."""
