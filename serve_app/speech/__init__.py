"""The one pipeline that every dialect goes through."""
