from setuptools import find_packages, setup

PACKAGES = ["priorplan", "priorplan_core", "manipulator_sampler", "usv_dwa", "wheel_leg_planner"]

setup(
    name="priorplan",
    version="0.1.0",
    packages=find_packages(include=[pattern for name in PACKAGES for pattern in (name, f"{name}.*")]),
    entry_points={"console_scripts": ["priorplan = priorplan.cli:app"]},
)
