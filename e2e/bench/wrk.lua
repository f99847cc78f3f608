-- Arguments: a request, a file of tickets to put in turn where it has an @, and a number to start from.
-- The file stays one string, or a million tickets would keep wrk's own garbage collector busy.

local before, after, tickets, width, at

function init(args)
  before, after = args[1]:match('^([^@]*)@?(.*)$')
  tickets = after ~= '' and io.open(args[2]):read('*a') or '\n'
  width = tickets:find('\n')
  at = args[3] * width % #tickets
  io.stderr:write('.') -- ready
end

function request()
  at = (at + width) % #tickets
  return before .. tickets:sub(at + 1, at + width - 1) .. after
end

function done(summary)
  print(('requests=%d refused=%d seconds=%f'):format(summary.requests, summary.errors.status, summary.duration / 1e6))
end
