"""Small magicgui widgets that work on any layer."""
