cmake_minimum_required(VERSION 3.22)
project(scratch_probe CXX)

find_package(accelvitals REQUIRED)
accelvitals_add_probe(scratch scratch.cpp)
