cmake_minimum_required(VERSION 3.18...3.31)
project(relgaze LANGUAGES C)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
