from setuptools import find_packages, setup

# Here, because pyproject.toml cannot both find packages and place configs/ inside one.
setup(
    packages=[*find_packages(include=["mmseg_ext*"]), "mmseg_ext.configs"],
    package_dir={"mmseg_ext.configs": "configs"},
    package_data={
        "mmseg_ext": ["weights/*.safetensors", "apis/page/*.js", "apis/page/*.css", "apis/page/examples/*"],
        "mmseg_ext.configs": ["**/*.py"],
    },
    include_package_data=False,
)
