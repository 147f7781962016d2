"""Plan collision-free motions for an arm."""
