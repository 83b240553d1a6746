cmake_minimum_required(VERSION 3.20)
project(histogram LANGUAGES C)

find_package(Fovea REQUIRED)
fovea_add_plugin(histogram histogram.c)
