# @package _global_
study: validate
