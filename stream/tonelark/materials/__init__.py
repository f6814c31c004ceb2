"""Users' files: tables, rosters and passages."""
