"""Runs a windowed demo for some frames, and saves its last one. Usage: DEMO FRAMES PICTURE"""

import runpy
import sys

import pyglet
from pyglet import gl


def main():
    demo, frames, picture = sys.argv[1:]
    flip, drawn = pyglet.window.Window.flip, []

    def counting_flip(window):
        drawn.append(window)
        if len(drawn) == int(frames):
            pyglet.image.get_buffer_manager().get_color_buffer().save(picture)
            assert gl.glGetError() == gl.GL_NO_ERROR
            pyglet.app.exit()
        flip(window)

    pyglet.window.Window.flip = counting_flip
    runpy.run_path(demo, run_name="__main__")


if __name__ == "__main__":
    main()
