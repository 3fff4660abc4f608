"""An article in review: its edits, its report, its notice and the post that is made from it."""
