"""One typed, validated table from whatever the user passes."""
