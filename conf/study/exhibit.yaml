# @package _global_
study: exhibit
