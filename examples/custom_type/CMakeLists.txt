cmake_minimum_required(VERSION 3.20)
project(profiles LANGUAGES CXX)

find_package(Fovea REQUIRED)
fovea_add_plugin(profiles profiles.cpp)
