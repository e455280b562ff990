"""What a hostile model or repository may try, as tables. attempt.py says how to read and add a row."""
