"""The arm in MuJoCo, and random worlds."""
