# Runs a Ruby script for one record after another. worker.h describes the protocol.

require "bigdecimal"
require "json"
require "time"

module Galley
  NAME = "galley-script".freeze

  # How the record spelt each of its fractions: 1.50.
  SPELLINGS = {}.compare_by_identity

  # What the JSON parser makes fractions with.
  class Fraction
    def self.try_convert(digits)
      BigDecimal(digits).tap { |number| SPELLINGS[number] = digits }
    end
  end

  # Has a fraction read 1.5 in a string, and not 0.15e1.
  module PlainDigits
    def to_s(format = nil)
      format ? super : SPELLINGS[self] || super("F")
    end
  end
  BigDecimal.prepend(PlainDigits)

  def self.encode(item)
    case item
    when Hash then "{#{item.map { |key, each| "#{key.to_s.to_json}:#{encode(each)}" }.join(",")}}"
    when String, Symbol, Integer, true, false, nil then item.to_json
    when Float, BigDecimal
      item.finite? ? item.to_s : raise(FloatDomainError, "the result holds #{item}")
    when Time then item.iso8601(item.subsec.zero? ? 0 : 6).to_json
    when Date then item.iso8601.to_json
    when Enumerable then "[#{item.map { |each| encode(each) }.join(",")}]"
    else raise TypeError, "the result holds a #{item.class}, which is not data"
    end
  end

  def self.load(code)
    code = code.match?(/^def main\b/) ? "\n#{code}" : "def main(input)\n#{code}\nend"
    TOPLEVEL_BINDING.eval(code, NAME, 0)
    TOPLEVEL_BINDING.receiver.method(:main)
  end

  def self.describe(raised)
    message = raised.message.dup.force_encoding("UTF-8").scrub
    line = [*raised.backtrace, message].join("\n")[/^#{NAME}:(\d+)/, 1]
    message = "#{raised.class}: #{message.sub(/\A#{NAME}:\d+: /, "")}"
    "!#{{ line: line, message: message }.to_json}"
  end

  def self.answer(line)
    SPELLINGS.clear
    given = JSON.parse(line, decimal_class: Fraction, max_nesting: false)
    return "=#{encode(@main.call(given))}" if @main

    @main = load(given)
    "=null"
  rescue NoMemoryError
    abort "out of memory"
  rescue StandardError, ScriptError, SystemStackError => e
    describe(e)
  end

  def self.serve
    requests = $stdin.dup
    replies = $stdout.dup
    $stdin.reopen(File::NULL)
    $stdout.reopen($stderr)
    replies.sync = $stdout.sync = true
    replies.write("0 =null\n")
    requests.each_line.with_index(1) { |line, number| replies.write("#{number} #{answer(line)}\n") }
  end
end

Galley.serve
