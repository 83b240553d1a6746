cmake_minimum_required(VERSION 3.20)
project(watch LANGUAGES CXX)

find_package(Fovea REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core imgproc videoio)

add_executable(watch watch.cpp)
target_link_libraries(watch PRIVATE Fovea::fovea ${OpenCV_LIBS})
