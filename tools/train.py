"""MMSegmentation's own tools/train.py, with all of its flags."""

from mmseg_ext.engine.stock_tools import run_stock_tool

if __name__ == "__main__":
    run_stock_tool("train")
