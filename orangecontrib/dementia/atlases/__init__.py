"""The shipped brain atlases and template, and pictures of them. All are in MNI space."""
