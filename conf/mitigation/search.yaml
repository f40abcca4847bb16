name: search
