#!/usr/bin/env perl
# Any language can be a verticle: it reads and writes frames on its standard input and output.
#
#   carctl run examples/hello/perl/hello.pl --listen 127.0.0.1:8080
#   carctl bus request hello.greet '"Ada"'
use strict;
use warnings;
use JSON::PP;

binmode STDIN;
binmode STDOUT;
$| = 1;

sub write_frame { print pack("N/a*", encode_json({@_})) }

sub read_frame {
    read(STDIN, my $length, 4) == 4 or return;
    read(STDIN, my $text, unpack("N", $length));
    return decode_json($text);
}

my $greeting = read_frame()->{config}{greeting} // "Hello";
write_frame(type => "register", address => "hello.greet");
write_frame(type => "ready");

while (my $frame = read_frame()) {
    last if $frame->{type} eq "stop";
    next unless $frame->{replyAddress};
    write_frame(type => "send", address => $frame->{replyAddress}, body => "$greeting, $frame->{body}!");
}
